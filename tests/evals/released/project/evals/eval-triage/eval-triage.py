"""`make eval` enforces the thresholds below, and `make run` only reports. `--help` lists the options."""

from agentme_tools.evals import main

EVAL_MIN_ACCURACY = 0.85
EVAL_MIN_F1 = 0.80

if __name__ == "__main__":
    main(
        __file__,
        target="shop:graph",
        input_key="ticket",
        output_key="category",
        min_accuracy=EVAL_MIN_ACCURACY,
        min_f1=EVAL_MIN_F1,
    )
