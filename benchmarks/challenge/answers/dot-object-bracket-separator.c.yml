edits: []
tests:
  test/separator_multiple_indexes.js: |
    'use strict'

    require('should')
    var Dot = require('../index')

    // "Bracket indexes break with a separator other than the dot"
    describe('Custom separator with several bracket indexes in a path:', function () {
      it('expands consecutive indexes', function () {
        new Dot('/').object({ 'a/b[0][0]': 'x' }).should.eql({ a: { b: [['x']] } })
      })

      it('expands indexes in different segments', function () {
        new Dot('/').object({ 'a[0]/b[0]': 'x' }).should.eql({ a: [{ b: ['x'] }] })
      })

      it('expands the output of dot() back to the original', function () {
        var dot = new Dot('->')
        var obj = { users: [{ tags: ['x', 'y'] }, { tags: ['z'] }] }

        dot.object(dot.dot(obj)).should.eql(obj)
      })
    })
  test/separator_negative_index.js: |
    'use strict'

    var should = require('should')
    var Dot = require('../index')

    // "Bracket indexes break with a separator other than the dot"
    // Negative bracket indexes work with the dot, see array_notation.js.
    describe('Custom separator with a negative bracket index:', function () {
      it('picks from the end of the array', function () {
        should(new Dot('/').pick('a/b[-1]', { a: { b: ['x', 'y'] } })).equal('y')
      })

      it('deletes from the end of the array', function () {
        var obj = { a: { b: ['x', 'y'] } }

        new Dot('/').delete('a/b[-1]', obj)

        obj.should.eql({ a: { b: ['x'] } })
      })
    })
  test/separator_single_index.js: |
    'use strict'

    require('should')
    var Dot = require('../index')

    describe('Custom separator with one bracket index:', function () {
      var dot

      beforeEach(function () {
        dot = new Dot('/')
      })

      it('expands an index at the end or in the middle of a path', function () {
        dot.object({ 'a/b[0]': 'x', 'c[0]/d': 'y', 'e[0]': 'z' })
          .should.eql({ a: { b: ['x'] }, c: [{ d: 'y' }], e: ['z'] })
      })

      it('keeps dots in keys', function () {
        dot.object({ 'a.b/c.d[0]': 'x' }).should.eql({ 'a.b': { 'c.d': ['x'] } })
      })

      it('writes with str() and set()', function () {
        var obj = dot.str('a/b[0]', 'x', {})

        dot.set('a/b[1]', 'y', obj)

        obj.should.eql({ a: { b: ['x', 'y'] } })
      })

      it('deletes an item', function () {
        var obj = { a: { b: ['x', 'y'] } }

        dot.delete('a/b[0]', obj).should.equal('x')

        obj.should.eql({ a: { b: ['y'] } })
      })

      it('copies an item', function () {
        dot.copy('a/b[1]', 'c[0]', { a: { b: ['x', 'y'] } }, {})
          .should.eql({ c: ['y'] })
      })

      it('refuses a blacklisted property before an index', function () {
        (function () {
          dot.set('a/__proto__[0]', 'x', {})
        }).should.throw(/Refusing to update/)
      })
    })
