"""The script that AppTest runs. Given app.py itself, or a page, it would skip the sidebar and the sign-in."""

import app

app.main()
