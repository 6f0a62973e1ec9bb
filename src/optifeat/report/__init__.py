"""A study's report, built from its stored scores alone. Each stage imports only those before it.

results.py       the stored estimates, by pipeline and data set
comparisons.py   the one frame of comparisons
ranking.py       the one ranked list
findings.py      what there is to say, as data
tables.py        the tables; published.py, curves.py, closer_look.py and methods.py add their parts
answer.py        the verdict and the leaderboard: all that the rest of optifeat needs
outline.py       the page's parts in order, as the elements of document.py
folder.py        writes the files, through figures/ and formats/

The sentences are in templates/, and words.py fills them in.
"""
