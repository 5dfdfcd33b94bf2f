"""The paper's grid: its tables, its figures, and the verdicts on its claims."""
