# Written by chexprov, and replaced by each build. Signature 4036d38249a0d3734ee968ee74b9040ae6d9bb0fab5da45d3d482b3c8e011da4
"auroc_ours": "0.95"
