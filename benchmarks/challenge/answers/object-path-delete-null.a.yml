edits:
- file: test.js
  first: 916
  last: 915
  text: |2

    describe('del around null values', function () {
      it('should delete a null property and return the object', function() {
        var user = {email: null};
        expect(objectPath.del(user, 'email')).to.equal(user);
        expect(user).to.deep.equal({});
      });

      it('should delete nested null properties by string and array paths', function() {
        var obj = {a: {b: null, 'dot.dot': null, keep: null}, list: [{c: null}]};
        objectPath.del(obj, 'a.b');
        objectPath.del(obj, ['a', 'dot.dot']);
        objectPath.del(obj, 'list.0.c');
        expect(obj).to.deep.equal({a: {keep: null}, list: [{}]});
      });

      it('should remove only the addressed null array item', function() {
        var list = [null, 'a', null, null];
        objectPath.del(list, 0);
        expect(list).to.deep.equal(['a', null, null]);
        objectPath.del(list, '2');
        expect(list).to.deep.equal(['a', null]);
      });

      it('should delete through bound and inherited-props instances', function() {
        var obj = {a: null, b: null, c: null};
        objectPath(obj).del('a');
        objectPath.withInheritedProps.del(obj, 'b');
        objectPath.create().del(obj, 'c');
        expect(obj).to.deep.equal({});
      });

      it('should delete from an object without a prototype', function() {
        var obj = Object.create(null);
        obj.a = null;
        objectPath.del(obj, 'a');
        expect(Object.keys(obj)).to.deep.equal([]);
      });

      it('should follow an inherited parent only when configured to', function() {
        var proto = {notOwn: {a: null}};
        var obj = Object.create(proto);
        objectPath.del(obj, 'notOwn.a');
        expect(proto.notOwn).to.deep.equal({a: null});
        objectPath.withInheritedProps.del(obj, 'notOwn.a');
        expect(proto.notOwn).to.deep.equal({});
      });

      it('should keep a null or undefined parent', function() {
        var obj = {a: null, b: undefined};
        objectPath.del(obj, 'a.x');
        objectPath.del(obj, 'b.x.y');
        expect(obj).to.deep.equal({a: null, b: undefined});
      });

      it('should leave an array alone when the key is missing', function() {
        var obj = {list: ['a', null]};
        objectPath.del(obj, 'list.missing');
        objectPath.del(obj, 'list.-1');
        objectPath.del(obj, 'list.2');
        expect(obj).to.deep.equal({list: ['a', null]});
      });
    });
tests: {}
