"""Taking finished studies elsewhere: `optifeat export` and `optifeat merge`.

runs.py            reading the runs behind an output folder
union.py           the one study file that covers several runs
destination.py     writing a new folder or zip whole, or not at all
merge.py           joins the cells, once differences.py has found no obstacle
export.py          writes a bundle: rerun.py its inputs, reported.py its results
redaction.py       takes paths, names and credentials out of both
"""
