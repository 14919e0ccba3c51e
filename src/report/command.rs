//! Lays a command out over several lines, so that it still runs when pasted.

const INDENT: &str = "    ";
/// A newline does no harm inside a quoted value that starts with one of these words.
const SQL_VERBS: [&str; 4] = ["SELECT", "DROP", "INSERT", "CREATE"];

/// A part of a command that stays on one line.
struct Piece {
    text: String,
    starts_inside_quotes: bool,
}

/// A command with its continuation backslashes, in lines of at most `width` where its words allow.
pub fn wrap_command(command: &str, width: usize) -> String {
    let mut wrapped = String::new();
    let mut used = 0;
    let mut is_sql = false;
    let mut is_in_sql_string = false;
    for Piece {
        text,
        starts_inside_quotes,
    } in pieces(command)
    {
        let length = text.chars().count();
        let may_break = !starts_inside_quotes || is_sql && !is_in_sql_string;
        if used > 0 && used + length + 3 > width && may_break {
            // Inside quotes a backslash would be text, so a bare newline breaks a long query.
            wrapped += if starts_inside_quotes { "\n" } else { " \\\n" };
            wrapped += INDENT;
            used = INDENT.len();
        } else if used > 0 {
            wrapped.push(' ');
            used += 1;
        }
        if starts_inside_quotes {
            is_in_sql_string ^= text.matches(['\'', '"']).count() % 2 == 1;
        } else {
            is_sql = SQL_VERBS.iter().any(|verb| text.ends_with(verb));
            is_in_sql_string = false;
        }
        wrapped += &text;
        used += length;
    }
    wrapped
}

/// The command's words, except that a flag stays with its value.
fn pieces(command: &str) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    let mut open_quote = None;
    for word in command.split(' ') {
        let is_value = open_quote.is_none() && !word.starts_with('-');
        match pieces.last_mut().map(|last| &mut last.text) {
            Some(last) if last.is_empty() => *last += word,
            Some(flag) if is_value && flag.starts_with('-') && !flag.contains(' ') => {
                *flag += &format!(" {word}")
            }
            _ => pieces.push(Piece {
                text: word.to_string(),
                starts_inside_quotes: open_quote.is_some(),
            }),
        }
        for c in word.chars() {
            if open_quote == Some(c) {
                open_quote = None;
            } else if open_quote.is_none() && ['\'', '"'].contains(&c) {
                open_quote = Some(c);
            }
        }
    }
    pieces
}
