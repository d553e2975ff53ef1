-------------------------- MODULE MCWatermarkDoor --------------------------
(***************************************************************************)
(* Replicas write and truncate while a round is under way, so operations   *)
(* arrive below the watermark, both new ones and ones already truncated.   *)
(***************************************************************************)
EXTENDS MCBase

\* Replicas may write and truncate between a round's report and its merge.
LateArrival == [Plain EXCEPT !.free = ByAll({"Write", "Ask", "Integrate", "Compact"})]

\* A live push can also bring an operation that has been truncated already.
BothWaysIn == [LateArrival EXCEPT !.free = @ \cup ByAll({"Push"})]

=============================================================================
