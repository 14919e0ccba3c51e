//! Lays a command out over several lines, so that it still runs when pasted.

/// A command with its continuation backslashes, in lines of at most `width` where its words allow.
pub fn wrap_command(command: &str, width: usize) -> String {
    // A flag stays with its value. Inside quotes a backslash would be text, so a bare newline breaks a long query.
    let (mut pieces, mut quote) = (vec![(String::new(), false)], None);
    for word in command.split(' ') {
        let is_inside = quote.is_some();
        let follows_flag =
            pieces.last().is_some_and(|(last, _)| last.starts_with('-') && !last.contains(' '))
                && !word.starts_with('-');
        match pieces.last_mut() {
            Some((last, _)) if last.is_empty() => *last += word,
            Some((last, _)) if !is_inside && follows_flag => *last += &format!(" {word}"),
            _ => pieces.push((word.to_string(), is_inside)),
        }
        quote = word.chars().fold(quote, |open, c| {
            if open == Some(c) { None } else { open.or(Some(c).filter(|c| "'\"".contains(*c))) }
        });
    }
    let (mut text, mut used, mut in_literal) = (String::new(), 0, false);
    let mut may_break_inside = false;
    for (piece, is_inside) in pieces {
        let length = piece.chars().count();
        if used > 0 && used + length + 3 > width && (!is_inside || may_break_inside && !in_literal) {
            (text, used) = (text + if is_inside { "\n    " } else { " \\\n    " }, 4);
        } else if used > 0 {
            (text, used) = (text + " ", used + 1);
        }
        if !is_inside {
            may_break_inside =
                ["SELECT", "DROP", "INSERT", "CREATE"].iter().any(|verb| piece.ends_with(verb));
            in_literal = false;
        } else {
            in_literal ^= piece.matches(['\'', '"']).count() % 2 == 1;
        }
        (text, used) = (text + &piece, used + length);
    }
    text
}
