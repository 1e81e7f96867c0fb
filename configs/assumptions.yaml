# The default model and the paper's, as each of the paper's assumptions fails by degrees.
networks: [child, alarm]
methods:
  - auto: {label: default}
  - auto: {model: paper, label: paper}
flaws:
  - hidden: [0, 1, 2, 4]  # Common causes that are not measured.
  - soft: [0.25, 0.5, 0.75]  # The share of manipulations that do nothing.
  - shifts: [2, 4, 8]  # Variables that work differently in one of two batches.
  - gaps: [0.05, 0.1]  # The share of cells that are blank.
seed: 1999
m: 4000
n: 2000
replicates: 6
