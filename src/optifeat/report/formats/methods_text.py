"""The methods text as files for a paper: Markdown, LaTeX and BibTeX."""

import re

from optifeat.report.document import Bullets, Section
from optifeat.report.formats.latex import escaped
from optifeat.report.formats.markdown import markdown_page
from optifeat.report.references import Prose, Work, cited, plain_text, written

# Within an import path or a parameter's name, which TeX could not otherwise break.
_BREAKS = re.compile(r"(?<=[a-z]\.)(?=[A-Za-z])|(?<=\\_)|(?<=[a-z]{3})(?=[A-Z][a-z]{3})")


def methods_files(paragraphs: list[Prose]) -> dict[str, str]:
    if not paragraphs:
        return {}
    works = cited(paragraphs)
    references = Section("", "References", [Bullets([work.full() for work in works])])
    latex = (written(paragraph, _latex, _cite) for paragraph in paragraphs)
    return {
        "methods.md": markdown_page(
            Section("", "Methods", [*map(plain_text, paragraphs), references])
        ),
        "methods.tex": "% Written by optifeat. Edit a copy: a new report replaces it.\n"
        + "\n\n".join(latex)
        + "\n",
        "references.bib": "\n".join(map(_entry, works)),
    }


def _latex(text: str) -> str:
    return _BREAKS.sub(r"\\allowbreak{}", escaped(text))


def _cite(works: list[Work]) -> str:
    return f"~\\cite{{{','.join(work.key for work in works)}}}"


def _entry(work: Work) -> str:
    # Braces make an accented letter one letter to BibTeX, and keep a title's capitals.
    fields = {"author": work.authors, "title": f"{{{work.title}}}", **work.fields}
    if "pages" in fields:
        fields["pages"] = fields["pages"].replace("-", "--")
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
    lines = re.sub(r"[^\x00-\x7f]", lambda letter: f"{{{escaped(letter[0])}}}", lines)
    return f"@{work.kind}{{{work.key},\n{lines}}}\n"
