"""Choosing experiments by the information that they are expected to give (Murphy 2001; Tong & Koller 2001).

`beliefs` about the graph are split into `doubts`, each about a few variables. A `forecast` simulates an experiment's
cases for one doubt, with `tables` or a `linear` model, and `choice` adds the gains up.
"""
