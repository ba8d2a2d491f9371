"""The commands. Each is the function NAME of the module NAME in this folder, imported only when it is run."""

# As `perfkit --help` lists them, in the groups of the app's menu.
GROUPS = {
    "Your runs": {
        "serve": "Open the app.",
        "diagnose": "Check the table and the model, and give the next steps.",
        "convert": "Write tables or collector output as one CSV of runs.",
        "report": "Write the findings as HTML, or as one page for a manager.",
    },
    "Decide": {
        "applications": "Say what each code costs, how it scales and what bounds it.",
        "changes": "Say what got slower or hungrier between two sets of runs.",
        "policy": "Choose a clock for each measured code, and give the saving.",
        "forecast": "Forecast a new code's other configurations from one run.",
        "plan": "Choose the runs to make next with a budget of core-hours.",
        "counters": "Choose the events to count in one pass.",
        "measure": "Run applications over a grid, here or through Slurm.",
    },
    "Diagnose the model": {
        "score": "Score a model on each application, trained on the others.",
        "compare": "Compare the toggles and the model families.",
        "judge": "Give the verdict on held-out predictions made elsewhere.",
        "fit": "Fit a model on every application, and save it.",
        "predict": "Predict runs from their own counters, with a saved model.",
        "export": "Write a script or a notebook that repeats the analysis.",
    },
    "Lab": {
        "solvers": "Compare every way of training the net.",
        "tune": "Score a selector that picks the fastest kernel for a problem.",
        "code": "Learn from instructions: their mix and their data flow.",
    },
    "More": {
        "example": "Write a simulated table of runs, or fetch a measured one.",
        "library": "List, check, transfer or delete saved items, and set quotas.",
        "backup": "Copy the library, even while it is being served.",
    },
}
COMMANDS = [name for group in GROUPS.values() for name in group]
