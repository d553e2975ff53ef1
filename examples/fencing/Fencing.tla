------------------------------ MODULE Fencing ------------------------------
(***************************************************************************)
(* A lock with a lease guards a store.  A client can pause for longer than *)
(* its lease and then write, so each grant carries a rising token, and the *)
(* store rejects a token that is older than one it has accepted.           *)
(***************************************************************************)
EXTENDS Naturals

CONSTANTS Clients, Nobody,
          MaxToken, \* bounds the model
          Fenced    \* whether the store looks at tokens

VARIABLES holder,   \* who has the lease
          issued,   \* the last token that the lock gave out
          token,    \* each client's token, or 0
          accepted  \* the token of the store's last write

Init == holder = Nobody /\ issued = 0 /\ token = [c \in Clients |-> 0] /\ accepted = 0

Stale(c) == Fenced /\ token[c] < accepted

\* The lock grants a free lease, with a new token.
Acquire(c) ==
    /\ holder = Nobody
    /\ holder' = c /\ issued' = issued + 1 /\ token' = [token EXCEPT ![c] = issued + 1]
    /\ UNCHANGED accepted

\* The lease runs out.  Its holder does not notice.
Expire == holder # Nobody /\ holder' = Nobody /\ UNCHANGED <<issued, token, accepted>>

\* The store accepts a client's write.
Write(c) == token[c] > 0 /\ ~Stale(c) /\ accepted' = token[c] /\ UNCHANGED <<holder, issued, token>>

\* The store rejects it, and the client gives up its token.
Reject(c) == token[c] > 0 /\ Stale(c) /\ token' = [token EXCEPT ![c] = 0] /\ UNCHANGED <<holder, issued, accepted>>

Next == Expire \/ \E c \in Clients : Acquire(c) \/ Write(c) \/ Reject(c)

\* An earlier holder never overwrites a later one.
NoStaleWrite == [][accepted' >= accepted]_accepted

Bounded == issued <= MaxToken
=============================================================================
