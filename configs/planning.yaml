# Experiments chosen by `cdmix plan`, against random ones.
networks: [child, insurance, alarm]
methods: auto
policies:
  - random
  - unoriented  # An end of an unoriented edge, at random.
  - plan: {quick: true, label: plan}
seed: 1999
step: 50  # The cases in each experiment.
m: [0, 50, 100, 200, 400]
n: 5000
replicates: 8
