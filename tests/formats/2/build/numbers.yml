# Written by chexprov, and replaced by each build. Signature 1b2b2105c7b865cefe10037ea867f694df34d92c606daaded1d074f9410009fe
"auroc_a": "0.82"
"n_models": "2"
