"""The commands. Each is the function NAME of the module NAME in this folder, imported only when it is run."""

# Name -> its line in `perfkit --help`, in that order.
COMMANDS = {
    "serve": "Open the app.",
    "diagnose": "Run every check, and give the verdict and the next steps.",
    "applications": "Say what each application costs, how it scales and what bounds it.",
    "changes": "Say what got slower or hungrier between two sets of runs.",
    "score": "Score a model on each application, trained on the others.",
    "fit": "Fit a model on every application, and save it.",
    "predict": "Predict new runs with a saved model.",
    "policy": "Choose a clock for each application, and give the energy saved.",
    "forecast": "Forecast other configurations from one run, and pick the best.",
    "counters": "Choose the events to count in one pass.",
    "plan": "Choose the runs to make next with a budget of core-hours.",
    "measure": "Run applications over a grid under perf, here or through Slurm.",
    "compare": "Compare the toggles and the model families on the same folds.",
    "judge": "Give the verdict on held-out predictions made elsewhere.",
    "report": "Write the diagnosis as one HTML file, or one page for a manager.",
    "export": "Write a script that gets the same held-out error.",
    "solvers": "Compare every way of training the net.",
    "tune": "Score a selector that picks the fastest candidate.",
    "code": "Learn from instructions: their mix, and their data flow with an LSTM.",
    "convert": "Write tables or collector output as one CSV of runs.",
    "example": "Write a simulated table of runs.",
    "library": "List, check, transfer or delete saved items, and set quotas.",
    "backup": "Copy the library, even while it is being served.",
}
