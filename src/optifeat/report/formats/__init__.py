"""Writing the document as HTML, Markdown, LaTeX, CSV and plain text."""
