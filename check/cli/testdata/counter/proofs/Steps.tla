------------------------------- MODULE Steps -------------------------------
EXTENDS Counter, TLAPS
LEMMA Starts == Init => Small  BY DEF Init, Small
LEMMA Stays == ASSUME On("limit"), Small, Next PROVE Small'
<1>1. n < 3 /\ n' = n + 1  BY DEF Next
<1> QED BY <1>1 DEF Small
=============================================================================
