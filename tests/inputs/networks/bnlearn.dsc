belief network "unknown"
node Rain {
  type : discrete [ 2 ] = { "dry", "wet" };
}
node Hose {
  type : discrete [ 3 ] = { "off", "low", "high" };
}
node Lawn {
  type : discrete [ 2 ] = { "brown", "green" };
}
probability ( Rain ) {
   0.75, 0.25;
}
probability ( Hose | Rain ) {
  (0) : 0.250, 0.125, 0.625;
  (1) : 0.875, 0.125, 0.000;
}
probability ( Lawn | Rain, Hose ) {
  (0, 0) : 0.9375, 0.0625;
  (1, 0) : 0.5, 0.5;
  (0, 1) : 0.75, 0.25;
  (1, 1) : 0.25, 0.75;
  (0, 2) : 0.375, 0.625;
  (1, 2) : 0.125, 0.875;
}
