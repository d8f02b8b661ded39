package world

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"time"
)

// dice is one stream of random numbers. Each part of the world has its own, so that two
// planners meet the same cluster and the same outages, whatever they do.
type dice struct{ *rand.Rand }

func newDice(seed uint64, stream string) dice {
	return dice{rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, seed, "/", stream))))}
}

type span struct{ from, to time.Duration }

type weighted[T any] struct {
	weight int
	value  T
}

func pick[T any](d dice, choices []weighted[T]) T {
	total := 0
	for _, c := range choices {
		total += c.weight
	}
	left, i := d.IntN(total), 0
	for ; left >= choices[i].weight; i++ {
		left -= choices[i].weight
	}
	return choices[i].value
}

func oneOf[T any](d dice, list []T) T { return list[d.IntN(len(list))] }

func (d dice) chance(p float64) bool { return d.Float64() < p }

func (d dice) count(limits [2]int) int { return limits[0] + d.IntN(limits[1]-limits[0]+1) }

func (d dice) share(limits [2]float64) float64 { return limits[0] + d.Float64()*(limits[1]-limits[0]) }

func (d dice) within(s span) time.Duration {
	return s.from + time.Duration(d.Float64()*float64(s.to-s.from))
}

// skewed is even on a logarithmic scale, so short times are the more common.
func (d dice) skewed(s span) time.Duration {
	return time.Duration(float64(s.from) * math.Pow(float64(s.to)/float64(s.from), d.Float64()))
}

// next is the wait for something that happens at random, once in mean on average.
func (d dice) next(mean time.Duration) time.Duration {
	return time.Duration(min(d.ExpFloat64(), 20) * float64(mean))
}
