"""A study's report, built from its stored scores alone.

Each stage imports only those before it:

    results.py      the scores, as one series for each mean
    comparisons/    the one table of comparisons, and the rankings: numbers only
    curves.py       the scores along training sizes, noise and sweeps: numbers only
    document.py     what a report is made of, in no format
    references.py   the works that the methods text can cite
    figures/        the plots
    sections/       the sentences, tables and captions
    formats/        HTML, Markdown, LaTeX, CSV and plain text
    folder.py       runs them in turn, and writes the files that manifest.py keeps track of
"""
