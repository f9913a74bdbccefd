//! Supra-MDPs (robust MDPs), and inframeasures on a finite set.

mod hidden_state;
mod hidden_state_properties;
mod inframeasures;
mod repeated_nirvana;
mod robust_mdps;
