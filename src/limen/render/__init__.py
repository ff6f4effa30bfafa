"""Documents as terminal text, Markdown, HTML and JUnit."""
