"""The SMS lane's inputs."""

from siftstream.kafka.topics import Topic

SMS_INBOUND = Topic("sms.inbound")
SMS_FEEDBACK = Topic("sms.feedback", partitions=1)
