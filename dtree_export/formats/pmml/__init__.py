"""Trees to and from PMML, the Predictive Model Markup Language."""
