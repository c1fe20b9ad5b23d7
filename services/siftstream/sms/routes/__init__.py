"""The routes under /v1/sms, a file for each subject."""
