package cost

import (
	"testing"
	"time"
)

// steered follows a loop that ends after some trips, each of which takes a while, as a runtime would that stays a batch ahead.
func steered(trips int64, each time.Duration, last Progress) (end Progress, looks, sent, longest int64) {
	for {
		more := TripsPerLook(2, end, last)
		looks, sent, longest = looks+1, end.Sent+more, max(longest, more)
		if end.Sent >= trips {
			return end, looks, sent, longest
		}
		end = Progress{Held: end.Sent, Sent: sent, Took: time.Duration(end.Sent) * each}
	}
}

func TestALoopIsExpectedToEndWhereItDid(t *testing.T) {
	const quick = 10 * time.Microsecond
	first, firstLooks, firstSent, _ := steered(200, quick, Progress{})
	if _, looks, sent, _ := steered(200, quick, first); looks != 3 || sent != first.Sent+1 {
		t.Errorf("%d looks and %d trips, after %d and %d", looks, sent, firstLooks, firstSent)
	}
	short, _, _, _ := steered(5, quick, first)
	if _, _, sent, _ := steered(5, quick, short); sent > 15 {
		t.Errorf("a loop that has become short is still sent %d trips", sent)
	}
	if _, looks, _, _ := steered(400, quick, first); looks > firstLooks {
		t.Errorf("200 more trips take %d looks", looks)
	}
}

func TestSlowTripsStayInShortBatches(t *testing.T) {
	first, _, _, _ := steered(200, time.Millisecond, Progress{})
	if _, _, _, longest := steered(200, time.Millisecond, first); longest > 5 {
		t.Errorf("a batch has %d trips of a millisecond", longest)
	}
}
