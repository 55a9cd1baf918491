edits: []
tests:
  test/separator_brackets.js: |
    'use strict'

    var should = require('should')
    var Dot = require('../index')

    ;['/', '->', '.'].forEach(function (sep) {
      describe('Bracket indexes with separator ' + sep + ':', function () {
        var dot

        function path () {
          return Array.prototype.join.call(arguments, sep)
        }

        beforeEach(function () {
          dot = new Dot(sep)
        })

        it('object() expands an index', function () {
          var row = {}
          row[path('a', 'b[0]')] = 'x'

          dot.object(row).should.eql({ a: { b: ['x'] } })
        })

        it('object() restores arrays flattened by dot()', function () {
          dot.object(dot.dot({ a: { b: [{ c: 1 }, [2, 3]] }, d: [4] }))
            .should.eql({ a: { b: [{ c: 1 }, [2, 3]] }, d: [4] })
        })

        it('str() and set() create arrays', function () {
          var obj = {}
          dot.str(path('a', 'b[0]'), 'x', obj)
          dot.set(path('a', 'c[0]', 'd'), 'y', obj)

          obj.should.eql({ a: { b: ['x'], c: [{ d: 'y' }] } })
        })

        it('pick() reads positive and negative indexes', function () {
          var obj = { a: { b: ['x', 'y'] } }

          should(dot.pick(path('a', 'b[0]'), obj)).equal('x')
          should(dot.pick(path('a', 'b[-1]'), obj)).equal('y')
        })

        it('delete() re-indexes the array', function () {
          var obj = { a: { b: ['x', 'y'] } }
          dot.delete(path('a', 'b[0]'), obj)

          obj.should.eql({ a: { b: ['y'] } })
        })

        it('remove() takes several indexes', function () {
          dot.remove(['a[0]', 'a[2]'], { a: [1, 2, 3] }).should.eql({ a: [2] })
        })

        it('copy() reads and writes indexes', function () {
          dot.copy(path('a', 'b[1]'), path('c', 'd[0]'), { a: { b: [1, 2] } }, {})
            .should.eql({ c: { d: [2] } })
        })

        it('refuses blacklisted properties in brackets', function () {
          should(function () {
            dot.set(path('a[__proto__]', 'b'), 'x', {})
          }).throw(/blacklisted/)
        })
      })
    })
  test/separator_keeps_dots.js: |
    'use strict'

    var should = require('should')
    var Dot = require('../index')

    describe('Custom separator keeps dots in keys:', function () {
      it('object() does not split a key on its dots', function () {
        new Dot('/').object({ 'hosts/example.com/port': 80, 'file.txt': 'x' })
          .should.eql({ hosts: { 'example.com': { port: 80 } }, 'file.txt': 'x' })
      })

      it('pick() finds a key containing a dot', function () {
        var obj = { dependencies: { 'underscore.string': '3.3.5' } }

        should(new Dot('->').pick('dependencies->underscore.string', obj))
          .equal('3.3.5')
      })

      it('str() writes a key containing a dot', function () {
        new Dot('/').str('hosts/example.com', 'up', {})
          .should.eql({ hosts: { 'example.com': 'up' } })
      })

      it('object() restores what dot() flattened', function () {
        var dot = new Dot('/')

        dot.object(dot.dot({ versions: { '1.2.3': 'stable' } }))
          .should.eql({ versions: { '1.2.3': 'stable' } })
      })
    })
