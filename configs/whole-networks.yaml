# How well each method of `cdmix learn` recovers a network, as observed and experimental cases are added.
networks: [sachs, alarm, insurance, hepar2]
methods: [auto, hc, tabu, exact, mmhc, pc, fci, lcd]  # exact runs only on SACHS, which is small enough.
model: paper
seed: 1999
targets: all  # The experimental cases are spread evenly over the variables.
m: [0, 500, 2000, 8000]
n: [500, 5000]
replicates: 10
