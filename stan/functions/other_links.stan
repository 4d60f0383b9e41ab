// As response/dichotomous.stan, for every link but the logit. The body is in
// kernels/other_links.hpp.
matrix other_links(vector z, vector extras, data array[] real constants);
