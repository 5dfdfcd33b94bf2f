"""Tables from records, and figures and verdicts from tables."""
