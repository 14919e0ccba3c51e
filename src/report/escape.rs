//! Keeps text as text in Markdown, LaTeX and spreadsheets. The HTML templates escape by themselves.

pub fn markdown(text: &str) -> String {
    let chars: Vec<char> = text.chars().collect();
    let is_inside_word = |at: usize| {
        at > 0
            && chars[at - 1].is_alphanumeric()
            && chars.get(at + 1).is_some_and(|next| next.is_alphanumeric())
    };
    let escape = |(at, c): (usize, &char)| match c {
        '\n' | '\r' => " ".to_string(),
        '_' if is_inside_word(at) => c.to_string(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '|' | '&' | '#' | '$' | '~' => format!("\\{c}"),
        _ => c.to_string(),
    };
    chars.iter().enumerate().map(escape).collect()
}

pub fn latex(text: &str) -> String {
    let escape = |c: char| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        '\\' => "\\textbackslash{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '<' => "\\textless{}".into(),
        '>' => "\\textgreater{}".into(),
        '|' => "\\textbar{}".into(),
        '"' => "\\texttt{\\char34}".into(),
        '₹' => "Rs.~".into(),
        '█' | '▏' => "\\rule{0.4em}{1.5ex}".into(),
        '\n' | '\r' => " ".into(),
        _ => c.to_string(),
    };
    text.chars()
        .map(escape)
        .collect::<String>()
        .replace("--", "-{}-")
}

/// A cell that a spreadsheet will not run as a formula.
pub fn spreadsheet(text: &str) -> String {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
    if is_formula {
        format!("'{text}")
    } else {
        text.to_string()
    }
}
