"""Why a case has its probability: each field's effect on the score, and that in plain words."""
