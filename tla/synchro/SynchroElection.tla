--------------------------- MODULE SynchroElection ---------------------------
(***************************************************************************)
(* How a node becomes the leader of a term.                                *)
(***************************************************************************)
EXTENDS SynchroNode

Electors(n) == IF On("voter-votes") THEN Voters(n) ELSE Registered(node[n])

\* A node may not have heard of its own promotion or demotion. So it votes and
\* campaigns even if it thinks that it is a learner, and the candidate decides
\* whose votes count.
TakesPart(n) == node[n].data = "disk" /\ (On("always-vote") \/ n \in Voters(n))

\* A node that wants to lead begins a new term, votes for itself, and asks the
\* others for their votes.  A canvass is Raft's RequestVote (rules J6 and J9).
Campaign(n) ==
    LET s == node[n] IN
    /\ s.up /\ ~Leads(n) /\ TakesPart(n)
    /\ Do(n, [Unlinked(s) EXCEPT !.term = @ + 1, !.vote = n, !.role = "candidate", !.votes = {n}],
          {[type |-> "canvass", from |-> n, to |-> p, term |-> s.term + 1,
            index |-> End(s), indexTerm |-> LastTerm(s)] : p \in Electors(n) \ {n}})

\* Any node that sees a message of a later term moves on to that term, and ends
\* what it was doing in its own.  The message is then handled like any other.
\* Only a link that awaits its ballot survives, since the ballot brings the
\* leader's term (rule J23).
ObserveTerm(n, m) ==
    LET s == node[n] IN
    /\ m \in net /\ m.to = n /\ s.up /\ m.term > s.term
    /\ Handle(m, [(IF s.link = "connecting" THEN s ELSE Unlinked(s)) EXCEPT
                    !.term = m.term, !.vote = "", !.role = "follower", !.votes = {}, !.peers = <<>>], {})

\* A node gives its one vote of the term to a candidate whose log is at least as
\* new as its own, so that the winner holds every committed row (rule J6).
OnCanvass(n, m) ==
    LET s == node[n] IN
    /\ Current(n, m, {"canvass"}) /\ TakesPart(n) /\ s.vote \in {"", m.from}
    /\ m.indexTerm > LastTerm(s) \/ (m.indexTerm = LastTerm(s) /\ m.index >= End(s))
    /\ Handle(m, [s EXCEPT !.vote = m.from], {Message("vote", n, m.from)})

\* A candidate notes a vote, for Promote to count (rule J6).
OnVote(n, m) ==
    /\ Current(n, m, {"vote"}) /\ node[n].role = "candidate"
    /\ Handle(m, [node[n] EXCEPT !.votes = @ \cup {m.from}], {})

\* A candidate with a majority becomes the leader.  It writes a PROMOTE, because
\* only a row of its own term can commit those of earlier terms (rule J8).
Promote(n) ==
    LET s == node[n] IN
    /\ s.role = "candidate" /\ Cardinality(s.votes \cap Electors(n)) >= Majority(n)
    /\ Become(n, [Appended(s, [kind |-> "promote", term |-> s.term]) EXCEPT
                     !.role = "leader", !.votes = {}])
    /\ history' = [history EXCEPT !.leaders = @ \cup {<<s.term, n>>}]
    /\ UNCHANGED net
=============================================================================
