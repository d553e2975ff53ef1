package replica

import (
	"encoding/binary"
	"slices"

	"github.com/tidemark-project/tidemark/impl/platform/codec"
)

// An enumeration travels as its place in one of these lists, so only append to them.
var (
	wireKinds     = []RowKind{KindTxn, KindMember, KindPromote, KindConfirm, KindRollback}
	wireSuffrages = []Suffrage{NotMember, Learner, Voter}
	wireStandings = []Standing{StandingJoiner, StandingMember, StandingRemoved}
	wireTypes     = []MessageType{
		MsgConnect, MsgBallot, MsgJoin, MsgFetch, MsgRegister, MsgAnonymous, MsgNamed, MsgSnapshot, MsgTail,
		MsgRows, MsgAck, MsgError, MsgCanvass, MsgVote, HintProbe, HintLeader, HintTransfer, HintTimeoutNow,
		MsgUnlisted, HintMoved, HintDigest,
	}
	wireCodes = []Code{
		"", ErrProtocol, ErrNotAnonymous, ErrNameMismatch, ErrDrainTimeout, ErrQuorumTimeout, ErrCatchUpTimeout,
		ErrUnknownReplica, ErrLogGap, ErrReadOnly, ErrAccessDenied, ErrNameTaken, ErrSplitBrain,
	}
)

func appendEnum[T comparable](dst []byte, all []T, v T) []byte {
	return append(dst, byte(slices.Index(all, v)))
}

func readEnum[T any](r *codec.Reader, all []T) T {
	i := int(r.Byte())
	if i >= len(all) {
		r.Fail("unknown tag")
		i = 0
	}
	return all[i]
}

func appendNumbers(dst []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, n)
	}
	return dst
}

// readNumbers keeps terms and indexes so low that sums of them cannot overflow.
func readNumbers(r *codec.Reader, numbers ...*uint64) {
	for _, n := range numbers {
		*n = r.Uvarint()
		if *n >= 1<<62 {
			r.Fail("number out of range")
		}
	}
}

func (m Member) append(dst []byte) []byte {
	return appendEnum(codec.AppendBytes(codec.AppendBytes(dst, m.ID), m.Addr), wireSuffrages, m.Suffrage)
}

func readMember(r *codec.Reader) Member {
	return Member{ID: r.Text(), Addr: r.Text(), Suffrage: readEnum(r, wireSuffrages)}
}

func readConfiguration(r *codec.Reader) Configuration {
	members := codec.List(r, 3, readMember)
	for i := 1; i < len(members); i++ {
		if members[i-1].ID >= members[i].ID {
			r.Fail("members out of order")
		}
	}
	return members
}

func (row Row) append(dst []byte) []byte {
	dst = appendNumbers(appendEnum(dst, wireKinds, row.Kind), row.Term)
	switch row.Kind {
	case KindTxn:
		return codec.AppendBytes(dst, row.Data)
	case KindMember:
		return row.Member.append(dst)
	default:
		return appendNumbers(dst, row.Index)
	}
}

// readRows reads the rows that follow an index.
func readRows(r *codec.Reader, after uint64) []Row {
	return codec.List(r, 3, func(r *codec.Reader) Row {
		row := Row{Kind: readEnum(r, wireKinds)}
		readNumbers(r, &row.Term)
		switch row.Kind {
		case KindTxn:
			row.Data = r.Bytes()
		case KindMember:
			row.Member = readMember(r)
		default:
			readNumbers(r, &row.Index)
			if row.Index > after {
				r.Fail("a row decides rows that come after it")
			}
		}
		after++
		return row
	})
}

// Append encodes the message.
func (m *Message) Append(dst []byte) []byte {
	dst = appendEnum(appendEnum(dst, wireTypes, m.Type), wireCodes, m.Code)
	dst = codec.AppendBytes(codec.AppendBytes(codec.AppendBytes(dst, m.From), m.To), m.Addr)
	dst = codec.AppendBool(appendNumbers(dst, m.Term, m.Index, m.IndexTerm, m.End, m.Commit, m.Digest), m.Listed)
	return codec.AppendList(codec.AppendList(dst, m.Configuration, Member.append), m.Rows, Row.append)
}

// DecodeMessage reads what Append wrote. The rows' data alias the input.
func DecodeMessage(data []byte) (*Message, error) {
	r := codec.NewReader(data)
	m := &Message{Type: readEnum(r, wireTypes), Code: readEnum(r, wireCodes), From: r.Text(), To: r.Text(), Addr: r.Text()}
	readNumbers(r, &m.Term, &m.Index, &m.IndexTerm, &m.End, &m.Commit)
	m.Digest, m.Listed, m.Configuration = r.Uvarint(), r.Bool(), readConfiguration(r)
	m.Rows = readRows(r, m.Index)
	if m.Commit > m.LastIndex() {
		r.Fail("a message commits rows that come after it")
	}
	return m, r.Finish()
}

// Append encodes the update.
func (u *Update) Append(dst []byte) []byte {
	dst = codec.AppendBytes(appendNumbers(dst, u.Term, u.Base, u.BaseTerm, u.Commit, u.After), u.Vote)
	dst = codec.AppendList(codec.AppendList(dst, u.Configuration, Member.append), u.Rows, Row.append)
	return appendEnum(dst, wireStandings, u.Standing)
}

// DecodeUpdate reads what Append wrote. The rows' data alias the input.
func DecodeUpdate(data []byte) (Update, error) {
	r := codec.NewReader(data)
	var u Update
	readNumbers(r, &u.Term, &u.Base, &u.BaseTerm, &u.Commit, &u.After)
	u.Vote, u.Configuration = r.Text(), readConfiguration(r)
	u.Rows = readRows(r, u.After)
	if r.More() { // release 0.1 kept the standing in its identity file alone
		u.Standing = readEnum(r, wireStandings)
	}
	return u, r.Finish()
}
