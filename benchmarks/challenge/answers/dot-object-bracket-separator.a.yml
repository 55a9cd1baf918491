edits: []
tests:
  test/separator_brackets.js: |
    'use strict'

    require('should')
    var Dot = require('../index')

    describe('Bracket indexes with a custom separator:', function () {
      ['.', '/', '->', '=>', '_', '::', '|', '\\', '$&'].forEach(function (sep) {
        describe(sep, function () {
          var dot = new Dot(sep)

          function p (path) {
            return path.split('/').join(sep)
          }

          it('expands bracketed keys and applies modifiers', function () {
            var row = { [p('a/b[0]')]: 'x', [p('a/b[1]')]: 'y', 'c[0][0]': 'z' }
            var mods = { [p('a/b[1]')]: (v) => v.toUpperCase() }

            dot.object(row, mods).should.eql({ a: { b: ['x', 'Y'] }, c: [['z']] })
          })

          it('restores the output of dot()', function () {
            var obj = { a: { b: [{ c: [1, [2, 3]] }, 'x'] }, d: [[{ e: 4 }]] }

            dot.object(dot.dot(obj)).should.eql(obj)
          })

          it('honours useArray', function () {
            new Dot(sep, false, false).object({ [p('a/b[0]')]: 'x' })
              .should.eql({ a: { b: { 0: 'x' } } })
          })

          it('writes with str() and set()', function () {
            var obj = {}

            dot.str(p('a/b[0]/c'), 'x', obj)
            dot.set(p('a/b[1]'), 'y', obj)
            obj.should.eql({ a: { b: [{ c: 'x' }, 'y'] } })
          })

          it('picks positive and negative indexes', function () {
            var obj = { a: { b: ['x', { c: 'y' }] } }

            dot.pick(p('a/b[0]'), obj).should.eql('x')
            dot.pick(p('a/b[-1]/c'), obj).should.eql('y')
          })

          it('deletes and removes items', function () {
            var obj = { a: { b: ['x', 'y'] }, c: [1, 2, 3] }

            dot.delete(p('a/b[0]'), obj).should.eql('x')
            dot.remove(['c[0]', 'c[2]'], obj)
            obj.should.eql({ a: { b: ['y'] }, c: [2] })
          })

          it('copies, transforms, transfers and moves', function () {
            var from = p('a[0]/b')
            var to = p('c/d[0]')
            var expected = { c: { d: ['x'] } }

            dot.copy(from, to, { a: [{ b: 'x' }] }, {}).should.eql(expected)
            dot.transform({ [from]: to }, { a: [{ b: 'x' }] }).should.eql(expected)
            dot.transfer(from, to, { a: [{ b: 'x' }] }, {}).should.eql(expected)
            dot.move(from, to, { a: [{ b: 'x' }] })
              .should.eql({ a: [{}], c: { d: ['x'] } })
          })

          it('refuses blacklisted properties in brackets', function () {
            (() => dot.set('a[constructor]', 'x', {})).should.throw(/Refusing to update/)
          })
        })
      })

      it('keeps dots in keys', function () {
        new Dot('/').object({ 'example.com/v1.0[0]': 'x' })
          .should.eql({ 'example.com': { 'v1.0': ['x'] } })
      })
    })
