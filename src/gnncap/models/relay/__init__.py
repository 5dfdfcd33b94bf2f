"""A relay task in torch: its graph as the network sees it, and the routes that bits can take."""
