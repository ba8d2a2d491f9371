"""All that reads what an earlier release stored. Nothing else knows that there were any."""
