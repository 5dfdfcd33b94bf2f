"""From halves to data sets: a `Task` names a `Universe`, which gives `Samples` and a `Dataset`."""
