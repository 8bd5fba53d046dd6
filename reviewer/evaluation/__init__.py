"""Instruments for judging rules, prompts and models: rule examples, past commits and labelled cases."""
