"""What MkDocs needs in order to show these pages as a Git host does."""


def on_page_content(html, **_):
    """In a table, a bar in code is written with a backslash, which Python-Markdown would show."""
    return html.replace("\\|", "|")
