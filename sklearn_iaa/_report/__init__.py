"""The report on a labelling project: its findings, and the page that shows them."""
