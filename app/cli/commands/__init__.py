"""One module a command. It has a function of the command's name, or a Typer `app` for a group."""

SUMMARIES = {
    "analyze": "Measure the nuclei of one case, and give its diagnosis and prognosis.",
    "batch": "Analyse a folder of cases into one table. Run it again to resume, or to "
    "add new cases.",
    "cases": "List, report, audit, exchange, back up and erase the archive's cases.",
    "detect": "Outline and type every nucleus in a picture, marking those that should not "
    "be measured.",
    "evaluate": "Refit the models inside cross-validation on the Wisconsin cohorts, and print "
    "how they do.",
    "predict": "Write probability, low, high, call and reason for each row of a table.",
    "profiles": "Set up each microscope, objective and preparation, and check it.",
    "prognosis": "Write each row's chance of no recurrence at five and ten years, with "
    "its 95% band.",
    "scan": "Find, type and measure every nucleus of a slide, and rank its groups by atypia.",
    "study": "Research on a laboratory's own tables.",
    "train": "Refit the model on your own cases, and compare it with the current one.",
    "users": "List, add and remove the archive's people.",
}
"""Apart from the modules, so that `xcyt --help` loads none of them, nor the library."""
