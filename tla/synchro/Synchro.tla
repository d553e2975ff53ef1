------------------------------- MODULE Synchro -------------------------------
(***************************************************************************)
(* Synchro: a log with one leader and a quorum, and ten ways for a replica *)
(* to join it under write load.  Learners.tla has the one that we          *)
(* recommend, alone and without messages; read that first.                 *)
(* spec/synchro/README.md has the numbered rules, and impl/synchro/replica *)
(* has one Go method for each action, of the same name.                    *)
(*                                                                         *)
(* The log works as Raft's does, in Tarantool's words.  A row is a log     *)
(* entry, and the limbo is the entries that are not committed yet.  The    *)
(* applier is a follower's side of its link to the leader, its upstream.   *)
(* A ballot is the leader's greeting on a new link, and has nothing to do  *)
(* with votes.                                                             *)
(*                                                                         *)
(* A step is atomic, and durable once the node has its initial checkpoint: *)
(* an implementation stores a step before it sends what the step sends.    *)
(* Messages may be lost, duplicated and reordered.  Timers fire at any     *)
(* time.                                                                   *)
(***************************************************************************)
EXTENDS SynchroLifecycle, SynchroReplication, SynchroElection,
        SynchroApplier, SynchroAdmission, SynchroMembership

Init ==
    /\ node = <<>>
    /\ net = {}
    /\ history = [committed |-> <<>>, \* each committed row, and the term that confirmed it
                  leaders   |-> {},   \* each <<term, leader>> so far
                  aborted   |-> {},   \* each <<index, term>> that a ROLLBACK has voided
                  revived   |-> FALSE, \* some row was both voided and committed
                  volatile  |-> FALSE] \* some commit rested on a copy in memory

\* Node n handles a message, in the one way that its type allows.
Receive(n, m) ==
    \/ OnRows(n, m) \/ OnAck(n, m) \/ OnCanvass(n, m) \/ OnVote(n, m)
    \/ OnBallot(n, m) \/ OnSnapshot(n, m) \/ OnTail(n, m) \/ OnError(n, m) \/ OnUnlisted(n, m)
    \/ OnConnect(n, m) \/ OnFetch(n, m) \/ OnJoin(n, m) \/ OnRegister(n, m) \/ OnSubscribe(n, m)
    \/ OnFork(n, m)

\* A step of a node that has started.  The parameters come from the given sets.
StepOf(n, numbers, messages) ==
    \/ Found(n) \/ Crash(n) \/ Wipe(n) \/ Checkpoint(n) \/ CheckpointTimeout(n) \/ Return(n)
    \/ Rollback(n) \/ Campaign(n) \/ Promote(n)
    \/ Disconnect(n) \/ Request(n) \/ Leave(n) \/ CatchUpTimeout(n)
    \/ \E m \in messages : ObserveTerm(n, m) \/ Receive(n, m) \/ \E code \in LateErrors : Refuse(n, code, m)
    \/ \E k \in numbers : Write(n, k) \/ Confirm(n, k) \/ Compact(n, k) \/ CatchUp(n, k)
    \/ \E p \in Node :
        \/ Connect(n, p) \/ Enrol(n, p) \/ Drain(n, p) \/ SendTail(n, p)
        \/ LimboTimeout(n, p) \/ Evict(n, p) \/ Demote(n, p) \/ Expel(n, p) \/ Readdress(n, p)
        \/ \E k \in numbers : Capture(n, p, k) \/ Admit(n, p, k) \/ \E j \in numbers : Relay(n, p, j, k)

Next ==
    \/ \E n \in Node : Start(n)
    \/ \E m \in net : Lose(m)
    \/ \E n \in DOMAIN node : StepOf(n, Nat, net)

Spec == Init /\ [][Next]_vars

-----------------------------------------------------------------------------
\* Safety.  The properties that speak of progress are in MCSynchro.

OneLeaderPerTerm == \A x, y \in history.leaders : x[1] = y[1] => x = y

\* A leader holds every row that was committed in its term or before.
NoCommitLost ==
    \A n \in DOMAIN node : Leads(n) =>
        LET s == node[n] IN
        \A i \in s.commit + 1 .. Len(history.committed) :
            history.committed[i].term <= s.term =>
                i <= End(s) /\ RowAt(s, i) = history.committed[i].row

\* What any node takes for committed was committed.
CommitsAgree ==
    \A n \in DOMAIN node :
        LET s == node[n] IN
        /\ s.commit <= Len(history.committed)
        /\ s.base > 0 => s.baseTerm = history.committed[s.base].row.term
        /\ \A i \in s.base + 1 .. s.commit : RowAt(s, i) = history.committed[i].row

\* Every commit was on the disks of a quorum when it was confirmed.
CommitsAreDurable == ~history.volatile

\* A transaction that was reported as rolled back never commits.
RollbackIsFinal == ~history.revived

\* The state of a node that has committed the most, whose configuration is the cluster's.
Foremost == node[CHOOSE n \in DOMAIN node : \A p \in DOMAIN node : node[p].commit <= node[n].commit]

\* Somebody is left to make a quorum.
SomeVoterRemains == history.leaders # {} => Foremost.voters # {}

\* A node stops for good only if the cluster has removed it.
OnlyTheRemovedLeave ==
    \A n \in DOMAIN node : node[n].standing = "removed" => n \notin Registered(Foremost)

\* A node that has known itself a member is not registered again.
RemovalHolds ==
    [][\A n \in DOMAIN node :
          node[n].standing # "joiner" /\ n \notin Registered(Foremost) => n \notin Registered(Foremost')]_vars
=============================================================================
