"""Tables 1 and 2 of Xu, Zhang, Sun, Lin and Cheng, TELKOMNIKA 12(8), 2014, as CSV.

Table 1 goes back to M. Kryszkiewicz. The first column is an id, and `*` is missing.
"""

import csv

CARS = """\
Car,Price,Mileage,Size,Max-speed
1,High,High,Full,Low
2,Low,*,Full,Low
3,*,*,Compact,High
4,High,*,Full,High
5,*,*,Full,High
6,Low,High,Full,*
"""
MEDICAL = """\
U,a1,a2,a3,a4,d
1,1,*,*,2,1
2,1,2,*,2,1
3,1,*,2,2,1
4,1,1,1,2,2
5,1,*,1,*,2
6,2,1,1,2,2
7,*,2,1,*,2
8,*,2,2,1,3
9,2,1,2,1,3
10,3,*,*,1,3
"""


def rows_of(table):
    return list(csv.DictReader(line.partition(",")[2] for line in table.splitlines()))
