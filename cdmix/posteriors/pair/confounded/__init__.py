"""The marginal likelihood of `confounded`, the one hypothesis about a pair that has no closed form.

Write the joint table as independent gamma variables g over their total. The likelihood is then a constant times

    I = ∫ ∏ g_ij^(w_ij - 1) exp(-g_ij)  ∏ (row sum i)^b_i  ∏ (column sum j)^a_j  dg,

where w is the prior plus the observed counts, b counts X where Y was set, and a counts Y where X was set.
`saddle` approximates I, `exact` sums it, `sampler` estimates it, and `evidence` chooses among them.
"""
