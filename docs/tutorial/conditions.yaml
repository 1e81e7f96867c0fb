untreated: []
kinase_induced: [kinase]
adaptor_induced: [adaptor]
