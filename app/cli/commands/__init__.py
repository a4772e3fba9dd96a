"""One module a command. It has a function of the command's name, or a Typer `app` for a group."""

SUMMARIES = {
    "analyze": "Measure one case, and give its diagnosis and prognosis.",
    "batch": "Analyse a folder of cases into one table. Run it again to resume, or to "
    "add new cases.",
    "cases": "List, report, audit, exchange, back up and erase cases.",
    "detect": "Outline and type every nucleus in a picture.",
    "evaluate": "Cross-validate the models on the Wisconsin cohorts.",
    "predict": "Give each row of a table a probability, interval and call.",
    "profiles": "Set up and check each microscope and preparation.",
    "prognosis": "Give each row its disease-free chance at 5 and 10 years.",
    "scan": "Measure every nucleus of a slide, and rank its groups.",
    "study": "Research on a laboratory's own tables.",
    "train": "Refit the model on your own cases, and compare the two.",
    "users": "List, add and remove the archive's people.",
}
"""Apart from the modules, so that `xcyt --help` loads none of them, nor the library."""
