---------------------------- MODULE MCSyncRound ----------------------------
(***************************************************************************)
(* One round, step by step, against a busy source and the puller's sweep.  *)
(***************************************************************************)
EXTENDS MCBase

\* b pulls a tree of several pages, and may sweep at any moment.
SweptPull == [Plain EXCEPT
    !.script = Writes("a", MaxWrites),
    !.free   = By("a", {"ServePages"}) \cup By("b", {"Ask", "RequestOnePage", "Integrate", "Sweep"}),
    !.never  = {"RequestPages"}]

\* The round may also run out of budget, outlive its pin or give up.
InterruptedPull == [SweptPull EXCEPT
    !.free = @ \cup By("b", {"IntegratePart", "CapRound", "ExpirePin", "AbandonRound"})]

\* The source writes and truncates between its report and the requests for its pages.
BusySource == [Plain EXCEPT
    !.free = By("a", {"Write", "Compact", "Answer", "GuidedAnswer", "ServePages", "MissPages"})
                 \cup By("b", {"Ask", "ReceivePush"})]

\* A message that comes twice, or outlives its round, is taken for part of a later one.
StaleMessages == [Plain EXCEPT
    !.free   = By("a", {"Write", "Compact", "Answer", "ServePages"})
                   \cup By("b", {"Ask", "ReceiveReport", "AbandonRound"}),
    !.budget = [Duplicate |-> MaxFaults]]

\* a answers while its write still waits for the disk.
QueuedWrite == [Plain EXCEPT !.free = By("a", {"Write", "Persist"}) \cup By("b", {"Ask"})]

\* The rule of two strikes assumes this: what caused a transient gap is gone
\* before the next round.
DiskKeepsUp ==
    \A r \in Replica : \A p \in Members(replica[r]) :
        replica[r].peer[p].strikes > 0 /\ replica'[r].peer[p].round.stage = "asked"
            => replica[p].queue = <<>>

=============================================================================
