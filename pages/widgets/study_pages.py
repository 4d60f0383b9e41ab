"""The simulation lab's pages, for the navigation."""

PAGES = (
    ("pages/study_accuracy.py", "Accuracy", ":material/target:"),
    ("pages/study_spread.py", "Spread of items", ":material/graphic_eq:"),
    ("pages/study_critical.py", "Critical spread", ":material/flag:"),
    ("pages/study_correction.py", "Correction", ":material/healing:"),
    ("pages/study_tables.py", "Beside the paper", ":material/compare_arrows:"),
    ("pages/study_fits.py", "Single fits", ":material/list:"),
    ("pages/study_run.py", "Run a study", ":material/science:"),
)
