"""Where the filter's verdicts go, and other lanes find them."""

from siftstream.kafka.topics import Topic

SMS_HAM = Topic("sms.ham")
SMS_SPAM = Topic("sms.spam")
# Verdicts that were given while the sender waited. Nobody delivers these messages.
SMS_INLINE = Topic("sms.inline", partitions=1)
