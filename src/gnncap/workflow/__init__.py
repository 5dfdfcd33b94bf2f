"""What the Snakefile and its jobs run: config → studies → plan → stamps → stages."""
